import { withLocalService } from "@mfleet/coordinator";
import { onDevice } from "./device.ts";
import { CALL_OPTIONS, checkOptions, DEVICE_OPTIONS } from "./input.ts";
import { factorsOf, prepareSearch, SEARCH_OPTIONS } from "./search.ts";
import type { CallOptions, DeviceOptions, Factor, FactorSearch, SearchStatus } from "./types.ts";

/** Through a coordinator of its own, so that its results are verified as a fleet's are. */
export function factorHere(
  options: FactorSearch & DeviceOptions & CallOptions<SearchStatus> & { readonly data?: string | undefined },
): Promise<Factor[]> {
  checkOptions(options, [...SEARCH_OPTIONS, "data", ...DEVICE_OPTIONS, ...CALL_OPTIONS]);
  const specOn = prepareSearch(options);
  return onDevice(options, (engine) =>
    withLocalService({ dataDir: options.data, engine }, async (service) =>
      factorsOf(service, (await service.searches.submit(await specOn(service), { reuse: true })).search.id, options),
    ),
  );
}
