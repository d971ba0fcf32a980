import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "..");

const git = (...args) => execFileSync("git", args, { cwd: ROOT, encoding: "utf8" }).trim().split("\n");
const proseOf = (page) => readFileSync(join(ROOT, page), "utf8").replace(/^ *```.*?^ *```/gms, "");

/** The anchor that GitHub gives a heading. */
const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");

function resolves(file, anchor) {
  if (!existsSync(join(ROOT, file))) return false;
  return !anchor || Array.from(proseOf(file).matchAll(/^#+ (.*)/gm), ([, title]) => anchorOf(title)).includes(anchor);
}

const pages = git("ls-files", "*.md");
const links = pages.flatMap((page) =>
  Array.from(proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g), ([, path, anchor]) => ({
    page,
    file: path ? join(dirname(page), path) : page,
    anchor,
  })),
);

test("every link in the manual leads to a file and a heading", () => {
  expect(links.filter(({ file, anchor }) => !resolves(file, anchor))).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const linked = links.filter(({ page }) => page === "README.md").map(({ file }) => file);
  expect(linked).toEqual(expect.arrayContaining(git("ls-files", "docs/*.md")));
});

test("every page that code, help or a compose file names is there", () => {
  const mentions = git("grep", "-IoE", "docs/[a-z-]+\\.md(#[a-z0-9-]+)?", "--", ":!*.md");
  expect(mentions.filter((mention) => !resolves(...mention.split(":")[1].split("#")))).toEqual([]);
});
