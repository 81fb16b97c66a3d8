import "./actions.js";
import "./chart.js";
import "./filters.js";
import "./frame.js";
import "./keys.js";
import "./live.js";
import "./waiting.js";
