// Exits with 0 if Dawn accepts one of the Vulkan drivers in sight.
import { create } from "webgpu";

const gpu = create([]);
const adapter = await gpu.requestAdapter();
if (adapter) console.log(adapter.info.device);
process.exit(adapter ? 0 : 1);
