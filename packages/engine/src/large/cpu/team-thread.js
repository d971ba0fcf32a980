// A helper's entry when the package runs from source. The build puts the compiled team-main.ts under this name.
import { register } from "tsx/esm/api";

register();
await import("./team-main.ts");
