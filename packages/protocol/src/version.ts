import manifest from "../../../package.json" with { type: "json" };

/** mfleet's release. The root package.json is the one place that states it. */
export const VERSION: string = manifest.version;
