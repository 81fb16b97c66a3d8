// A button that a refresh slides under the pointer takes no click at first, since that was meant for the one before.
const SETTLING_MS = 1_500;
let position = null;
let slid = null;
let timer = null;

const underPointer = () => position && document.elementFromPoint(...position)?.closest("button[hx-post]");
const deedOf = (button) => button && `${button.getAttribute("hx-post")} ${button.getAttribute("hx-vals")}`;

function release() {
  clearTimeout(timer);
  if (slid) slid.ariaDisabled = null;
  slid = null;
}

export const hasJustSlid = (button) => button === slid;

// Call it before the page changes, and what it returns afterwards.
export function guardPointer() {
  const before = deedOf(underPointer());
  return () => {
    const button = underPointer();
    if (button && deedOf(button) !== before) {
      release();
      slid = button;
      timer = setTimeout(release, SETTLING_MS);
    }
    // Every refresh takes the attribute off again.
    if (slid) slid.ariaDisabled = "true";
  };
}

for (const type of ["pointermove", "pointerdown"]) {
  document.addEventListener(type, ({ clientX, clientY }) => (position = [clientX, clientY]), { passive: true });
}
