const byId = (id) => document.getElementById(id);
const audio = document.querySelector("audio");
const percent = (seconds) => `${(100 * seconds) / data.duration}%`;
const MARGIN_S = 0.5;
const LINE_PX = 24;
let stopAt = Infinity;

function play(from, to) {
  audio.currentTime = Math.max(from - data.start, 0);
  stopAt = to - data.start;
  audio.play().catch(() => {}); // a pause that comes before the sound starts rejects
}

function eventButton({ onset, offset, kind, title }, text) {
  const button = Object.assign(document.createElement("button"), { className: kind, title, textContent: text });
  button.onclick = (click) => {
    click.stopPropagation();
    play(onset - MARGIN_S, offset + MARGIN_S);
  };
  return button;
}

function described(events, wrongKind, wrongName) {
  return events.map(([onset, offset, label, matched]) => ({
    onset,
    offset,
    label,
    kind: matched ? "hit" : wrongKind,
    title: `${matched ? "hit" : wrongName} at ${onset.toFixed(2)} s ${label}`.trim(),
  }));
}

function fillLane(id, events) {
  byId(id).replaceChildren();
  const ends = [0]; // of the last event on each line: events that overlap go on separate lines
  for (const event of events.sort((a, b) => a.onset - b.onset)) {
    const free = ends.findIndex((end) => end <= event.onset);
    const line = free < 0 ? ends.length : free;
    ends[line] = Math.max(event.offset, event.onset + 0.001);
    const button = byId(id).appendChild(eventButton(event, event.label));
    button.style.left = percent(event.onset - data.start);
    button.style.width = percent(event.offset - event.onset);
    button.style.top = `${2 + LINE_PX * line}px`;
  }
  byId(id).style.height = `${2 + LINE_PX * ends.length}px`;
}

function show() {
  const row = data.rows[byId("row").selectedIndex];
  const references = described(row.references, "miss", "miss");
  const detections = described(row.detections, "alarm", "false alarm");
  const title = "unknown content: a false alarm here is not counted in the tables";
  const ignored = data.ignored.map(([onset, offset]) => ({ onset, offset, label: "", kind: "ignored", title }));
  fillLane("references", [...ignored, ...references]);
  fillLane("detections", detections);

  const errors = [...references, ...detections].filter(({ kind }) => kind !== "hit");
  byId("errors").replaceChildren();
  for (const error of errors.sort((a, b) => a.onset - b.onset)) byId("errors").append(eventButton(error, error.title));
  const misses = errors.filter(({ kind }) => kind === "miss").length;
  byId("tally").textContent = `Hits: ${references.length - misses}. Misses: ${misses}. False alarms: ${errors.length - misses}.`;

  const points = data.curves[row.detector];
  byId("curve").setAttribute("points", points ?? "");
  byId("curve").parentElement.style.display = points ? "" : "none";
  byId("curve-name").textContent = points ? "Curve, with the detector's own parameters" : "No curve of this detector is in the cache";
  byId("next").hash = encodeURIComponent(row.name);
}

function zoom() {
  const times = byId("zoom").valueAsNumber;
  byId("stage").style.width = `${100 * times}%`;
  const step = [0.1, 0.2, 0.5, 1, 2, 5].find((seconds) => data.duration / seconds <= 15 * times);
  byId("ticks").replaceChildren();
  for (let n = 0; n * step < data.duration; n++) {
    const tick = byId("ticks").appendChild(document.createElement("span"));
    tick.textContent = `${+(data.start + n * step).toFixed(1)} s`;
    tick.style.left = percent(n * step);
  }
}

function follow() {
  byId("head").style.left = percent(audio.currentTime);
  if (audio.currentTime >= stopAt) audio.pause();
  if (audio.paused) stopAt = Infinity;
  else requestAnimationFrame(follow);
}

for (const { name } of data.rows) {
  byId("row").add(new Option(name, name, false, `#${encodeURIComponent(name)}` === location.hash));
}
byId("row").onchange = show;
byId("zoom").oninput = zoom;
byId("stage").onclick = ({ clientX }) => {
  const { left, width } = byId("stage").getBoundingClientRect();
  play(data.start + (data.duration * (clientX - left)) / width, Infinity);
};
audio.onplay = follow;
show();
zoom();
