// The socket only says that something changed. So catching up after a gap is the same as any other refresh.
import { refreshSoon, whenFree } from "./refresh.js";

const ACCESS_ENDED = 4403;
const LONGEST_WAIT_MS = 15_000;
// Times such as "3 minutes ago" grow old even when nothing happens.
const AGEING_MS = 60_000;

const { team, scope } = document.body.dataset;
const status = document.getElementById("connection");
let failures = 0;
let wasLive = false;

function connect() {
  const address = new URL("/live", location.href.replace(/^http/, "ws"));
  address.search = new URLSearchParams(scope ? { team, scope } : { team });
  const socket = new WebSocket(address);
  socket.onmessage = () => {
    failures = 0;
    wasLive = true;
    if (!status.classList.contains("live")) status.textContent = "Live";
    status.classList.add("live");
    refreshSoon();
  };
  socket.onclose = ({ code }) => {
    if (code === ACCESS_ENDED && wasLive) return whenFree().then(() => location.reload());
    status.textContent = "Reconnecting";
    status.classList.remove("live");
    setTimeout(connect, Math.min(500 * 2 ** failures++, LONGEST_WAIT_MS) * (1 + Math.random() / 2));
  };
}

if (team && document.querySelector("[data-live]")) {
  connect();
  setInterval(refreshSoon, AGEING_MS);
} else status?.remove();
