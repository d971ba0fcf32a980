import swagger from "@fastify/swagger";
import swaggerUi from "@fastify/swagger-ui";
import { VERSION } from "@mfleet/protocol";
import type { FastifyInstance } from "fastify";
import { jsonSchemaTransform } from "fastify-type-provider-zod";

/** In the order of the page. */
const TAGS = "searches results proofs exponents sources gimps feeds numbers fleet work access operations".split(" ");

/** Describes the routes that are added after it, from their own schemas. */
export async function describeRoutes(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    transform: jsonSchemaTransform,
    openapi: {
      openapi: "3.1.0",
      info: {
        title: "mfleet",
        version: VERSION,
        description: "Factors and tests Mersenne numbers. Numbers that can pass 2^53 are decimal strings.",
      },
      tags: TAGS.map((name) => ({ name })),
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
      security: [{ token: [] }],
    },
  });
}

export async function serveDescription(app: FastifyInstance): Promise<void> {
  await app.register(swaggerUi, {
    routePrefix: "/docs",
    theme: { title: "mfleet API" },
    uiConfig: { layout: "BaseLayout" },
  });
}
