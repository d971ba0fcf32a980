#!/usr/bin/env node
// npm links a bin before the build has made dist/, so the link needs a file that is always there.
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

// On a machine with no GPU, `npm run setup` leaves a software Vulkan driver in the checkout.
const softwareDriver = fileURLToPath(new URL("../../../.cache/vulkan/icd.json", import.meta.url));
if (existsSync(softwareDriver)) process.env.VK_ADD_DRIVER_FILES ??= softwareDriver;

await import("../../../dist/mfleet.js");
