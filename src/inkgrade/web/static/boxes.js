// Drawing a box on a page image by dragging.
const MIN_BOX_SIZE = 8; // screen pixels; a shorter drag is a click

/** Call `callback(pageId, [left, top, right, bottom])`, in page pixels, for each box drawn inside `root`. */
export function addBoxListener(root, callback) {
  root.addEventListener("pointerdown", (startEvent) => {
    const svg = startEvent.target.closest("[data-page] svg");
    const isScrolling = startEvent.pointerType === "touch" && !document.getElementById("draw-mode")?.checked;
    if (!svg || startEvent.button || isScrolling) return;
    const getPagePoint = ({ clientX, clientY }) =>
      new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    const start = getPagePoint(startEvent);
    const getBox = (event) => {
      const { x, y } = getPagePoint(event);
      const edges = [Math.min(start.x, x), Math.min(start.y, y), Math.max(start.x, x), Math.max(start.y, y)];
      return edges.map((edge) => Math.max(0, Math.round(edge)));
    };
    const outline = svg.appendChild(document.createElementNS(svg.namespaceURI, "g"));
    const rect = outline.appendChild(document.createElementNS(svg.namespaceURI, "rect"));
    outline.classList.add("current");
    svg.setPointerCapture(startEvent.pointerId);
    svg.onpointermove = (event) => {
      const [x, y, right, bottom] = getBox(event);
      const attributes = { x, y, width: right - x, height: bottom - y };
      for (const name in attributes) rect.setAttribute(name, attributes[name]);
    };
    svg.onpointerup = svg.onpointercancel = (event) => {
      svg.onpointermove = svg.onpointerup = svg.onpointercancel = null;
      outline.remove();
      const size = Math.min(Math.abs(event.clientX - startEvent.clientX), Math.abs(event.clientY - startEvent.clientY));
      if (event.type === "pointerup" && size >= MIN_BOX_SIZE) callback(svg.parentNode.dataset.page, getBox(event));
    };
  });
}
