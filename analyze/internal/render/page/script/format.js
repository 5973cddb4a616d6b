// Numbers and names for people, as internal/units prints them.

/** @type {Record<string, {step: number, names: string[]}|undefined>} */
const scaledUnits = {
  ns: { step: 1000, names: ["ns", "µs", "ms", "s"] },
  bytes: { step: 1024, names: ["B", "KiB", "MiB", "GiB", "TiB"] },
};

/**
 * The multiple of a unit that suits a value, and what to write after the number.
 * @param {number} value @param {string} unit
 */
function multipleFor(value, unit) {
  const scaled = scaledUnits[unit];
  if (!scaled) {
    const bare = unit === "" || unit === "count" || unit === "ratio";
    return { size: 1, suffix: unit === "percent" ? "%" : unit === "x" ? "×" : bare ? "" : ` ${unit}` };
  }
  let power = 0;
  while (power < scaled.names.length - 1 && Math.abs(value) >= scaled.step ** (power + 1)) power++;
  return { size: scaled.step ** power, suffix: ` ${scaled.names[power]}` };
}

/** @param {number} value @param {string} unit */
function quantity(value, unit) {
  const { size, suffix } = multipleFor(value, unit);
  const number = value / size;
  const digits = Math.abs(number) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
  return number.toLocaleString("en-US", digits) + suffix;
}

/** @param {number} part @param {number} whole */
function share(part, whole) {
  const percent = (100 * part) / (whole || 1);
  return `${percent !== 0 && Math.abs(percent) < 0.095 ? percent.toPrecision(1) : percent.toFixed(1)}%`;
}

/** Takes out the middle of a name, whose ends say the most. @param {string} name @param {number} room */
function shorten(name, room) {
  if (name.length <= room) return name;
  const head = Math.max(Math.floor(room / 2), 1);
  return `${name.slice(0, head)}…${name.slice(name.length - Math.max(Math.floor(room) - head - 1, 0))}`;
}

/** A small number that is the same for the same name. @param {string} name */
function hashOf(name) {
  let hash = 7;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 1000003;
  return hash;
}
