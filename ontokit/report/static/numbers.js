// The twin of `ontokit.dataset.parse_columns.read_numbers`. `model.numbers` holds its tables.
"use strict";

/** Say whether --missing named this text. */
function isMissing(text, tables) {
  return new RegExp(tables.missing).test(text.trim().toLowerCase().replaceAll("\u2212", "-"));
}

/** Return a number, null if it is unknown, IRRELEVANT for *, or NaN if the text cannot be read. */
function readNumber(typed, { format }, { numbers: tables }) {
  const text = typed.trim().toLowerCase();
  if (isMissing(text, tables)) return null;
  if (text === "*") return IRRELEVANT;
  if (tables.unknown.includes(text)) return null;
  if (!(format.mark in tables.patterns)) return readDate(text, format.mark, tables);

  const letters = [...text.normalize("NFKC")].map((letter) => tables.lookalikes[letter] ?? letter);
  const units = new RegExp(`^[${tables.units} ]+|[${tables.units} ]+$`, "g");
  const bare = letters.join("").replace(units, "");
  const number = readTopCode(bare, tables) ?? readDigits(bare, format, tables);
  if (!Number.isFinite(number)) return NaN;
  return format.fraction && text.includes("%") ? Math.round(number * 1e6) / 1e8 : number;
}

/** What to type instead of a text that cannot be read. */
function numberHint({ format }, { numbers: tables }) {
  if (format.mark === "ym") return "a month such as 2020-04";
  return format.mark in tables.patterns ? "a number such as 1250 or 1.25" : "a date such as 2020-04-03";
}

function readDigits(bare, format, tables) {
  const marks = Object.keys(tables.patterns).filter((mark) => wholeMatch(tables.patterns[mark], bare));
  const mark = marks.length > 1 ? format.mark : marks[0];
  if (!mark || (marks.length > 1 && format.whole && bare.includes(mark))) return NaN;
  return Number(bare.replace(/[., ']/g, (sign) => (sign === mark ? "." : "")));
}

function readTopCode(bare, tables) {
  for (const [before, after, added] of tables.topCodes) {
    const digits = bare.slice(before.length, bare.length - after.length).trim();
    if (bare.startsWith(before) && bare.endsWith(after) && /^\d+$/.test(digits)) return Number(digits) + added;
  }
  return null;
}

/** Return the days since 1970. */
function readDate(text, usual, tables) {
  for (const [pattern, order] of tables.dates) {
    const parts = wholeMatch(pattern, text)?.slice(1);
    if (!parts || (!order && usual === "ymd") || (order === "ym") !== (usual === "ym")) continue;
    const numbers = parts.map((part) => tables.months.indexOf(part) + 1 || Number(part));
    const [year, month, day = 1] = [..."ymd"].map((name) => numbers[(order || usual).indexOf(name)]);
    const date = new Date(0);
    date.setUTCFullYear(year, month - 1, day);
    return year && date.getUTCMonth() === month - 1 ? date / 86_400_000 : NaN;
  }
  return NaN;
}

function wholeMatch(pattern, text) {
  return new RegExp(`^(?:${pattern})$`).exec(text);
}
