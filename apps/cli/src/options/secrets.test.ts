import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { removeScratchDirs, scratchDir } from "../../../../test/testing/mfleet.ts";
import { readRedisUrl } from "./secrets.ts";

afterAll(removeScratchDirs);

test("a password file as PowerShell saves it joins the URL's user", async () => {
  const redisPasswordFile = join(scratchDir(), "password");
  writeFileSync(redisPasswordFile, "\uFEFFa/b%c\r\n", "utf16le");
  const url = await readRedisUrl({ redis: "rediss://worker@hub:6380", redisPasswordFile });
  expect(url).toBe("rediss://worker:a%2Fb%25c@hub:6380");
});

test.each(["hub:6379", "http://:secret@hub", "redis://:secret/1@hub", "redis://:secret#1@hub", "redis://:secret%@hub"])(
  "%s is refused without being repeated",
  async (redis) => {
    const refusal = await readRedisUrl({ redis }).catch((error) => error);
    expect(refusal).toMatchObject({ name: "InputError", message: expect.not.stringContaining("secret") });
  },
);
