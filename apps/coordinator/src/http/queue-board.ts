import { createBullBoard } from "@bull-board/api";
import { BullMQAdapter } from "@bull-board/api/bullMQAdapter";
import { FastifyAdapter } from "@bull-board/fastify";
import type { Queue } from "bullmq";
import { errorPage, opensPage } from "./error-page.ts";
import { answerError, HttpError } from "./errors.ts";
import type { Routes } from "./route-parts.ts";

const PATH = "/queues";
/** The board asks Redis about every queue that it lists, every few seconds. Any other opens at its own address. */
const MOST_LISTED = 250;

/** In the board's page, this link gives way to the dashboard's script that ends the page with its session. */
const GOOGLE_FONTS = /<link href="https:\/\/fonts\.googleapis\.com[^>]*>/;
const SESSION_SCRIPT = '<script defer src="/queue-board.js"></script>';

/** The board lists, filters and addresses a queue by this name. */
class WorkerQueue extends BullMQAdapter {
  readonly #name: string;

  constructor(name: string, queue: Queue) {
    super(queue, { readOnlyMode: true });
    this.#name = name;
  }

  override getName(): string {
    return this.#name;
  }
}

/** Read-only: the ledger is the record, and would undo whatever was changed here. */
export const queueBoard: Routes = async (app, { coordinator }) => {
  if (coordinator.queues() === undefined) {
    app.get(PATH, { schema: { hide: true } }, async () => {
      throw new HttpError(404, "there is no queue board, as this coordinator runs without Redis");
    });
    return;
  }

  const serverAdapter = new FastifyAdapter().setBasePath(PATH);
  // It finds workers among Redis's clients, and one with a key is none.
  const uiConfig = { boardTitle: "mfleet queues", showWorkers: false, miscLinks: [{ text: "Dashboard", url: "/" }] };
  const board = createBullBoard({ queues: [], serverAdapter, options: { uiConfig } });

  // Bull Board's own handler would call a missing token an internal error.
  app.addHook("onRoute", (route) => {
    route.errorHandler = answerError;
  });
  app.addHook<{ Querystring: { activeQueue?: unknown }; Params: { queueName?: string } }>(
    "preHandler",
    async (request, reply) => {
      const outage = coordinator.problems().find((problem) => problem.includes("Redis"));
      if (outage && opensPage(request))
        return reply
          .code(503)
          .type("text/html")
          .send(errorPage(request, 503, outage));
      if (outage) return reply.code(503).send({ error: outage });
      if (!request.routeOptions.url?.startsWith(`${PATH}/api/`)) return;

      // Each worker has its own queue, so the set changes as they come and go.
      const queues = coordinator.queues() ?? new Map<string, () => Queue>();
      const opened = [request.params.queueName, request.query.activeQueue];
      const listed = [...queues].filter(([name], place) => place < MOST_LISTED || opened.includes(name));
      board.replaceQueues(listed.map(([name, queue]) => new WorkerQueue(name, queue())));
    },
  );
  app.addHook("onSend", async (request, _reply, body) =>
    typeof body === "string" && !request.routeOptions.url?.startsWith(`${PATH}/api/`)
      ? body.replace(GOOGLE_FONTS, SESSION_SCRIPT)
      : body,
  );
  await app.register(serverAdapter.registerPlugin(), { prefix: PATH });
};
