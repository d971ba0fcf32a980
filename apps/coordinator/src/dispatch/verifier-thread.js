// The thread's entry when the package runs from source. The build puts the compiled verifier-main.ts under this name.
import { register } from "tsx/esm/api";

register();
export default (await import("./verifier-main.ts")).default;
