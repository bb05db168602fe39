// A molecule in its cage, drawn on a canvas and turned by mouse, touch or keyboard.

const ATOM_COLOURS = { 1: "#ffffff", 6: "#46525c", 7: "#2f5fd0", 8: "#d6402f", 15: "#e08a00" };
const KEY_TURN_RAD = Math.PI / 18;

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const multiply = (a, b) => a.map((row) => [0, 1, 2].map((j) => dot(row, b.map((r) => r[j]))));

// About the screen's vertical axis, and then about its horizontal one.
function rotation(acrossRad, downRad) {
  const [c, s, cc, ss] = [Math.cos(acrossRad), Math.sin(acrossRad), Math.cos(downRad), Math.sin(downRad)];
  return multiply([[1, 0, 0], [0, cc, -ss], [0, ss, cc]], [[c, 0, s], [0, 1, 0], [-s, 0, c]]);
}

// A little off the axes, so that the front of the cage does not hide its back.
const VIEWS = { side: rotation(0.14, 0.17), end: rotation(0.14 + Math.PI / 2, 0.17) };

// Lines and discs in ångströms, to be painted from the back to the front.
function shapesOf(scene, turn, look) {
  const turned = (point) => turn.map((row) => dot(row, point));
  const shapes = [];
  const line = (ends, colour, width, opacity) =>
    shapes.push({ depth: Math.min(ends[0][2], ends[1][2]) - 0.01, ends, colour, width, opacity });
  for (const strut of scene.struts) {
    const ends = strut.map(turned);
    const nearness = Math.min(Math.max(0.5 + (ends[0][2] + ends[1][2]) / 22, 0), 1);
    line(ends, "#b8860b", 0.07 + 0.11 * nearness, 0.25 + 0.65 * nearness);
  }
  scene.guests.forEach(({ numbers, positions, bonds }, place) => {
    const points = positions.map(turned);
    for (const [a, b] of bonds) {
      const isToHydrogen = numbers[a] === 1 || numbers[b] === 1;
      if (place === 0) line([points[a], points[b]], "#66727c", isToHydrogen ? 0.12 : 0.26, 1);
      else if (look.neighbours && !isToHydrogen) line([points[a], points[b]], "#b4bdc4", 0.22, 0.8);
    }
    if (place > 0) return;
    points.forEach((centre, atom) => {
      const isHydrogen = numbers[atom] === 1;
      const radius = look.filled ? (isHydrogen ? 1.2 : 1.7) : isHydrogen ? 0.2 : 0.42;
      shapes.push({ depth: centre[2], centre, radius, colour: ATOM_COLOURS[numbers[atom]] ?? "#3fa45b" });
    });
  });
  return shapes.sort((a, b) => a.depth - b.depth);
}

function paint(canvas, shapes, halfWidth) {
  const size = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.width = canvas.height = size;
  const pen = canvas.getContext("2d");
  const scale = size / (2 * halfWidth);
  pen.setTransform(scale, 0, 0, -scale, size / 2, size / 2);
  pen.lineCap = "round";
  for (const { ends, centre, radius, colour, width, opacity } of shapes) {
    pen.beginPath();
    pen.globalAlpha = opacity ?? 1;
    if (ends) {
      pen.moveTo(ends[0][0], ends[0][1]);
      pen.lineTo(ends[1][0], ends[1][1]);
    } else {
      pen.arc(centre[0], centre[1], radius, 0, 2 * Math.PI);
      pen.fillStyle = colour;
      pen.fill();
    }
    pen.strokeStyle = ends ? colour : "#17212b";
    pen.lineWidth = width ?? 0.04;
    pen.stroke();
  }
}

function startViewer(viewer) {
  const canvas = viewer.querySelector("canvas");
  const scene = JSON.parse(viewer.dataset.scene);
  const points = [...scene.struts.flat(), ...scene.guests[0].positions];
  const radius = Math.max(...points.map((point) => Math.hypot(...point))) + 0.8;
  let turn = VIEWS.side;
  let zoom = 1;

  const isTicked = (name) => viewer.querySelector(`[name=${name}]`)?.checked;
  const draw = () => {
    const look = { filled: isTicked("filled"), neighbours: isTicked("neighbours") };
    paint(canvas, shapesOf(scene, turn, look), radius / zoom);
  };
  const turnBy = (across, down) => (turn = multiply(rotation(across, down), turn));
  const zoomBy = (factor) => (zoom = Math.min(Math.max(zoom * factor, 0.6), 4));
  const actions = {
    ArrowLeft: () => turnBy(-KEY_TURN_RAD, 0),
    ArrowRight: () => turnBy(KEY_TURN_RAD, 0),
    ArrowUp: () => turnBy(0, -KEY_TURN_RAD),
    ArrowDown: () => turnBy(0, KEY_TURN_RAD),
    "+": () => zoomBy(1.2),
    "=": () => zoomBy(1.2),
    "-": () => zoomBy(1 / 1.2),
    Home: () => ([turn, zoom] = [VIEWS.side, 1]),
    End: () => ([turn, zoom] = [VIEWS.end, 1]),
  };

  canvas.addEventListener("keydown", (event) => {
    if (!(event.key in actions) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
    draw();
  });
  for (const button of viewer.querySelectorAll("[data-key]")) {
    button.addEventListener("click", () => {
      actions[button.dataset.key]();
      draw();
    });
  }
  let last;
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    last = event;
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!canvas.hasPointerCapture(event.pointerId) || event.pointerId !== last.pointerId) return;
    const radPerPixel = Math.PI / canvas.clientWidth;
    turnBy((event.clientX - last.clientX) * radPerPixel, (event.clientY - last.clientY) * radPerPixel);
    last = event;
    draw();
  });
  viewer.addEventListener("change", draw);
  new ResizeObserver(draw).observe(canvas);
}

document.querySelectorAll("[data-scene]").forEach(startViewer);
