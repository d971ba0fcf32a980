// The check's entry when the package runs from source. The build puts the compiled ledger-check-main.ts under this name.
import { register } from "tsx/esm/api";

register();
await import("./ledger-check-main.ts");
