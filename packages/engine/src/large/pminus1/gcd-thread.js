// The thread's entry when the package runs from source. The build puts the compiled gcd-main.ts under this name.
import { register } from "tsx/esm/api";

register();
export default (await import("./gcd-main.ts")).default;
