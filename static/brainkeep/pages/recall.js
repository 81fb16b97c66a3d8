// Nothing announces that a model has been prepared, so the lab asks again for as long as it waits for one.
import { refreshSoon } from "../refresh.js";

const ASK_AGAIN_MS = 2000;

setInterval(() => document.getElementById("preparing") && refreshSoon(), ASK_AGAIN_MS);
