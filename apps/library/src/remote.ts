import { Requester, remoteService, type Service } from "@mfleet/client";
import { parseServerUrl } from "@mfleet/client/server-url";
import { CALL_OPTIONS, checkOptions } from "./input.ts";
import { perfectNumbersOf, prepareHunt } from "./perfect.ts";
import { PMINUS1_OPTIONS, preparePminus1 } from "./pminus1.ts";
import { makeProofFolder, PRP_OPTIONS, preparePrp, testsOf, verdictOf, verifySpecOn } from "./prp.ts";
import { factorsOf, type Prepared, prepareSearch, SEARCH_OPTIONS, statusOf } from "./search.ts";
import type { Client } from "./types.ts";

/** For a caller that has given up, and should not wait on a coordinator that is down. */
const CANCEL_MS = 3000;

export function remoteClient(url: string | URL, options: { readonly token?: string | undefined } = {}): Client {
  checkOptions(options, ["token"]);
  const caller = { token: options.token?.trim(), tokenSetting: "the option token" };
  const requester = new Requester(parseServerUrl(String(url), caller.tokenSetting), caller);

  async function call<T>(
    options: { readonly signal?: AbortSignal | undefined },
    known: readonly string[],
    use: (service: Service) => Promise<T>,
  ): Promise<T> {
    checkOptions(options, known);
    const { signal } = options;
    try {
      return await use(remoteService(requester, signal));
    } catch (error) {
      throw signal?.aborted ? signal.reason : error;
    }
  }

  const cancel: Client["cancel"] = (id, options = {}) =>
    call(options, ["signal"], async (service) => statusOf(await service.searches.cancel(id)));

  /** Submits a search, and cancels it if its answer is given up on. */
  async function run<Answer>(
    service: Service,
    specOn: Prepared,
    answerOf: (id: string) => Promise<Answer>,
  ): Promise<Answer> {
    const { id } = (await service.searches.submit(await specOn(service))).search;
    return answerOf(id).catch(async (error: unknown) => {
      // This is refused for a search that has ended.
      await cancel(id, { signal: AbortSignal.timeout(CANCEL_MS) }).catch(() => {});
      throw error;
    });
  }

  return {
    factor: (options) =>
      call(options, [...SEARCH_OPTIONS, ...CALL_OPTIONS], (service) =>
        run(service, prepareSearch(options), (id) => factorsOf(service, id, options)),
      ),
    pminus1: (options) =>
      call(options, [...PMINUS1_OPTIONS, ...CALL_OPTIONS], (service) =>
        run(service, preparePminus1(options), (id) => factorsOf(service, id, options)),
      ),
    prp: (options) =>
      call(options, [...PRP_OPTIONS, ...CALL_OPTIONS], async (service) => {
        const prepared = preparePrp(options);
        await makeProofFolder(options);
        return run(service, prepared, (id) => testsOf(service, id, options));
      }),
    verify: (proof, options = {}) =>
      call(options, CALL_OPTIONS, (service) =>
        run(
          service,
          () => verifySpecOn(service, proof),
          (id) => verdictOf(service, id, options),
        ),
      ),
    perfect: (options) =>
      call(options, ["exponents", ...CALL_OPTIONS], (service) =>
        run(service, prepareHunt(options), (id) => perfectNumbersOf(service, id, options)),
      ),
    submit: (options) =>
      call(options, [...SEARCH_OPTIONS, "signal"], async (service) =>
        statusOf((await service.searches.submit(await prepareSearch(options)(service))).search),
      ),
    status: (id, options = {}) =>
      call(options, ["signal"], async (service) => statusOf(await service.searches.get(id))),
    results: (id, options = {}) => call(options, CALL_OPTIONS, (service) => factorsOf(service, id, options)),
    cancel,
  };
}
