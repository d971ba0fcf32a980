// Preloaded into mfleet: kills it just before its KILL_BEFORE-th link or rename. With NO_LINKS, links fail as on FAT.
const fs = require("node:fs");

let count = 0;
for (const name of ["linkSync", "renameSync"]) {
  const real = fs[name];
  fs[name] = (...paths) => {
    if (name === "linkSync" && process.env.NO_LINKS) throw Object.assign(new Error("no links"), { code: "EPERM" });
    if (`${++count}` === process.env.KILL_BEFORE) process.kill(process.pid, "SIGKILL");
    real(...paths);
  };
}
require("node:module").syncBuiltinESMExports();
