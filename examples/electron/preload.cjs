// All that the page can reach. A sandboxed preload script must be CommonJS.

const { contextBridge, ipcRenderer } = require("electron");

/** @type {import("./workbench.js", { with: { "resolution-mode": "import" } }).Bridge} */
const bridge = {
  perform: (name, input) => ipcRenderer.invoke("action", name, input),
  onOverview: (listener) => void ipcRenderer.on("overview", (_event, overview) => listener(overview)),
};

contextBridge.exposeInMainWorld("workbench", bridge);
