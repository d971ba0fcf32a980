import { formOf } from "@mfleet/math";
import { Exponent, ExponentView, FormField, RangeView } from "@mfleet/protocol";
import { z } from "zod";
import { perfectDecimal } from "../hunt/decimal.ts";
import { asDownload, sendDownload } from "./download.ts";
import { csvOf, listing, named } from "./result-routes.ts";
import { ByRange, type Routes, refusals, whileConnected } from "./route-parts.ts";

const tags = ["exponents"];

const OfForm = z.object({ form: FormField });

export const exponentRoutes: Routes = async (app, { coordinator }) => {
  const exponent = {
    tags,
    summary: "An exponent's state, depth, gaps and factors, from every search and import",
    params: z.object({ p: Exponent }),
    querystring: OfForm,
    response: { 200: ExponentView, ...refusals },
  };
  app.get("/exponents/:p", { schema: exponent }, async ({ params, query }) =>
    coordinator.exponents.get(params.p, formOf(query)),
  );

  const perfect = {
    tags,
    summary: "The perfect number of an exponent that is prime here or known to be, in decimal",
    params: exponent.params,
    response: refusals,
  };
  app.get("/exponents/:p/perfect.txt", { schema: perfect }, async ({ params: { p } }, reply) => {
    const digits = await perfectDecimal(coordinator.exponents.get(p), whileConnected(reply));
    return asDownload(reply, `perfect-${p}.txt`).send(digits) as never;
  });

  const range = {
    tags,
    summary: "A range's exponents by state and depth, and the work that is left",
    params: ByRange,
    querystring: OfForm,
    response: { 200: RangeView, ...refusals },
  };
  app.get("/ranges/:range", { schema: range }, ({ params, query }, reply) =>
    coordinator.exponents.range(params.range, whileConnected(reply), formOf(query)),
  );

  const open = {
    ...listing,
    tags,
    summary: "Each open exponent of a range, and its depth",
    params: ByRange,
    querystring: listing.querystring.extend(OfForm.shape),
  };
  app.get("/ranges/:range/open", { schema: open }, async ({ params, query }, reply) => {
    if (query.format === "json") return named(await coordinator.exponents.open(params.range, query, formOf(query)));
    return sendDownload(
      reply,
      "open-exponents.csv",
      csvOf(coordinator.exponents.openPages(params.range, formOf(query))),
    );
  });

  const factors = { ...open, summary: "Every factor that the ledger holds of a range, found or imported" };
  app.get("/ranges/:range/factors", { schema: factors }, async ({ params, query }, reply) => {
    if (query.format === "json") return named(coordinator.exponents.factors(params.range, query, formOf(query)));
    return sendDownload(reply, "factors.csv", csvOf(coordinator.exponents.factorPages(params.range, formOf(query))));
  });
};
