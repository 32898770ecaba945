// Says what JavaScript makes of patterns and texts. differential_test.cpp gives the format.
import { readFileSync } from "node:fs";

const decode = (field) => Buffer.from(field.slice(1), "hex").toString();

function span(regex, text) {
  const found = regex.exec(text);
  if (found === null) {
    return "-";
  }
  const ends = [found.index, found.index + found[0].length];
  return ends.map((end) => Buffer.byteLength(text.slice(0, end))).join(",");
}

function answer(pattern, texts) {
  let regex;
  try {
    regex = new RegExp(pattern);
  } catch {
    return "refused";
  }
  return texts.map((text) => span(regex, text)).join(" ");
}

const [header, ...patterns] = readFileSync(0, "ascii").trimEnd().split("\n");
const texts = header.split(" ").map(decode);
console.log(patterns.map((pattern) => answer(decode(pattern), texts)).join("\n"));
