// The page is the same for every world. Its scripts, in page/, fetch the data and set it as text.

export const HTML = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>hinterland</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="style.css">
<script type="module" src="main.js"></script>
<aside>
  <h1 id="title">hinterland</h1>
  <p id="summary" class="quiet"></p>
  <p id="error" role="alert" hidden></p>
  <h2>Tables</h2>
  <div id="tables"></div>
  <h2>Show</h2>
  <label><input type="checkbox" id="show-cells" checked> Cells</label>
  <label><input type="checkbox" id="show-clusters" checked> Cluster boxes</label>
  <label><input type="checkbox" id="follow" checked> Changes as they happen</label>
  <label><input type="checkbox" id="y-down"> y pointing down</label>
  <h2>Query</h2>
  <dl id="probe"></dl>
  <p class="quiet hint">Shift-drag a box to see its hits, and the clusters and candidates that it reads.</p>
  <h2>Entity</h2>
  <dl id="entity"></dl>
  <p class="quiet hint">Click an entity for its fields.</p>
</aside>
<main>
  <canvas id="map" tabindex="0" aria-label="Map. Arrow keys pan, plus and minus zoom, and Escape clears."></canvas>
  <nav>
    <button id="zoom-in" aria-label="Zoom in">+</button>
    <button id="zoom-out" aria-label="Zoom out">−</button>
    <button id="fit">Fit</button>
    <button id="draw-box" aria-pressed="false">Query a box</button>
  </nav>
  <footer><span id="status"></span><span id="pointer"></span></footer>
</main>
</html>
`;

export const STYLE = `
:root { color-scheme: dark; font: 14px/1.5 system-ui, sans-serif; color: #dde3ec; background: #0d1117; }
body { margin: 0; height: 100vh; display: grid; grid-template: minmax(0, 1fr) / 280px minmax(0, 1fr); }
aside { padding: 14px 18px; overflow-y: auto; background: #161c25; border-right: 1px solid #2a3341; }
h1 { margin: 0; font-size: 18px; overflow-wrap: anywhere; }
h2 { margin: 18px 0 4px; font-size: 11px; letter-spacing: 0.08em; text-transform: uppercase; color: #94a1b5; }
p, dl, dd { margin: 0; }
label { display: flex; gap: 6px; align-items: center; cursor: pointer; overflow-wrap: anywhere; }
label .quiet { margin-left: auto; white-space: nowrap; }
dl { display: grid; grid-template-columns: fit-content(50%) 1fr; gap: 0 14px; overflow-wrap: anywhere; }
dt, .quiet { color: #94a1b5; }
dd { text-align: right; white-space: pre-wrap; }
dl:not(:empty) + .hint { display: none; }
#probe dt:nth-of-type(1) { color: #ffe14d; }
#probe dt:nth-of-type(2) { color: #ff6b6b; }
#probe dt:nth-of-type(3) { color: #ffffff; }
#error { margin-top: 8px; color: #ff8f8f; }
main { position: relative; }
canvas { display: block; width: 100%; height: 100%; cursor: crosshair; touch-action: none; outline: none; }
nav { position: absolute; top: 12px; right: 12px; display: flex; gap: 6px; }
button { min-width: 32px; padding: 4px 10px; font: inherit; color: inherit; cursor: pointer; }
button { background: #1f2733; border: 1px solid #3a4557; border-radius: 5px; }
button[aria-pressed='true'] { color: #0d1117; background: #ffe14d; }
footer { position: absolute; inset: auto 0 0; display: flex; justify-content: space-between; padding: 4px 12px; }
footer { font-variant-numeric: tabular-nums; background: #0d1117d9; pointer-events: none; }
@media (max-width: 640px) { body { grid-template: 35vh minmax(0, 1fr) / minmax(0, 1fr); } }
`;
