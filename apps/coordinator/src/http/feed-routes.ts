import {
  AssignmentList,
  FeedList,
  FeedOpening,
  FeedReply,
  FeedRequest,
  MAX_LISTED_ASSIGNMENTS,
  OpenedFeed,
} from "@mfleet/protocol";
import { z } from "zod";
import { hideIds } from "../assignments/feeds/views.ts";
import { isViewer } from "./roles.ts";
import { type Routes, refusals } from "./route-parts.ts";

const tags = ["feeds"];
const params = z.object({ id: z.coerce.number().int().min(1) });

export const feedRoutes: Routes = async (app, { coordinator: { feeds } }) => {
  const list = { tags, summary: "Each feed's work in hand, results and credit", response: { 200: FeedList } };
  app.get("/feeds", { schema: list }, async (request) => ({
    feeds: isViewer(request) ? feeds.list().map(hideIds) : feeds.list(),
  }));

  const assignments = {
    tags,
    params,
    summary: "A feed's assignments that have work left, oldest first",
    querystring: z.strictObject({ limit: z.coerce.number().int().min(1).max(MAX_LISTED_ASSIGNMENTS).default(100) }),
    response: { 200: AssignmentList, ...refusals },
  };
  app.get("/feeds/:id/assignments", { schema: assignments }, async (request) => {
    const listed = feeds.assignments(request.params.id, request.query.limit);
    return { assignments: isViewer(request) ? listed.map(({ aid, ...rest }) => rest) : listed };
  });

  const open = {
    tags,
    summary: "Open a feed by its name, and become its feeder",
    body: FeedOpening,
    response: { 200: OpenedFeed, ...refusals },
  };
  app.post("/feeds", { schema: open }, async ({ body }) => feeds.open(body));

  const exchange = {
    tags,
    params,
    summary: "Bring a feed assignments and answers, and take its result lines",
    body: FeedRequest,
    response: { 200: FeedReply, ...refusals },
  };
  app.post("/feeds/:id/exchange", { schema: exchange }, async (request) =>
    feeds.exchange(request.params.id, request.body),
  );
};
