// These scripts put no spaces between words, so a word may start at any of their characters.
const UNSPACED = "[\\p{sc=Han}\\p{sc=Hira}\\p{sc=Kana}\\p{sc=Thai}\\p{sc=Laoo}\\p{sc=Khmr}\\p{sc=Mymr}]";
const LETTER = `(?!${UNSPACED})[\\p{L}\\p{N}\\p{M}]`;
const EDGE = `(?:(?<!${LETTER})|(?!${LETTER}))`;

function wholeWord(word) {
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/['’]/g, "['’]");
  return new RegExp(EDGE + literal + EDGE, "giu");
}

// A word may lie across an edit's mark, so each piece of text is highlighted by itself.
function highlight(cell, patterns) {
  const found = patterns.flatMap(pattern => [...cell.textContent.matchAll(pattern)]);
  const spans = found.map(match => [match.index, match.index + match[0].length]);
  for (const [start, end] of spans) {
    const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), ranges = [];
    for (let node, at = 0; (node = walker.nextNode()); at += node.length) {
      if (start < at + node.length && at < end && !node.parentElement.matches(".found")) {
        const range = new Range();
        range.setStart(node, Math.max(start - at, 0));
        range.setEnd(node, Math.min(end - at, node.length));
        ranges.push(range);
      }
    }
    for (const range of ranges) {
      range.surroundContents(Object.assign(document.createElement("mark"), {className: "found"}));
    }
  }
}

async function unpacked(base64) {
  const bytes = Uint8Array.from(atob(base64), character => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

function setUp(table) {
  const body = table.querySelector("tbody"), form = table.querySelector("form");
  const box = table.querySelector("input"), filters = [...table.querySelectorAll("select")];
  const button = table.appendChild(document.createElement("button"));
  const first = Number(table.dataset.first), total = Number(table.dataset.rows);
  const packed = table.querySelector(".packed"), count = number => number.toLocaleString("en");
  let showsAll = false, unpacking = null;

  // A long table keeps most of its rows compressed, until a search or the button needs them.
  async function unpack() {
    body.insertAdjacentHTML("beforeend", await unpacked(packed.dataset.rows));
    packed.remove();
    update();
  }

  function update() {
    const patterns = (box?.value.match(/\S+/g) ?? []).map(wholeWord);
    const chosen = filters.filter(filter => filter.selectedIndex > 0);
    const isInUse = patterns.length + chosen.length > 0, rows = [...body.rows];
    if (rows.length < total && (isInUse || showsAll)) {
      if (form) form.querySelector("output").value = "Searching…";
      unpacking ??= unpack();
      return;
    }
    for (const mark of table.querySelectorAll(".found")) mark.replaceWith(...mark.childNodes);
    const sentences = row => [...row.querySelectorAll(".sentence")];
    const has = (row, filter) => [...row.cells[filter.dataset.column].querySelectorAll("data")]
      .some(item => item.textContent === filter.value);
    for (const row of rows) {
      row.hidden = !chosen.every(filter => has(row, filter)) || !patterns.every(
        pattern => sentences(row).some(cell => cell.textContent.search(pattern) >= 0));
    }
    const kept = rows.filter(row => !row.hidden), found = isInUse ? kept.length : total;
    const shown = isInUse ? Math.max(first, 15) : first, isLong = found > 2 * shown;
    kept.forEach((row, place) => {
      const isLater = row.classList.toggle("later", isLong && !showsAll && place >= shown);
      if (patterns.length && !isLater) sentences(row).forEach(cell => highlight(cell, patterns));
    });
    button.hidden = !isLong;
    button.textContent = showsAll ? `Show only the first ${shown} rows`
      : `Show all ${count(found)} rows (${count(found - shown)} more)`;
    if (form) {
      form.classList.toggle("in-use", isInUse);
      form.querySelector("output").value = `${isInUse ? `${count(found)} of ` : ""}${count(total)} rows`;
    }
  }

  button.addEventListener("click", () => {
    showsAll = !showsAll;
    update();
    if (!showsAll) button.scrollIntoView({block: "nearest"});
  });
  form?.addEventListener("input", update);
  form?.addEventListener("submit", event => event.preventDefault());
  // After Back, a browser refills the form late, and sends no input event.
  addEventListener("pageshow", () => setTimeout(update));
  update();
}

document.body.classList.add("scripted");
document.querySelectorAll(".table").forEach(setUp);
// On a phone, the links would push the answer off the first screen.
document.querySelector("nav details").open = matchMedia("(width >= 52rem)").matches;

let folded = [];
addEventListener("beforeprint", () => {
  folded.push(...document.querySelectorAll("details:not([open], .record)"));
  for (const part of folded) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of folded) part.open = false;
  folded = [];
});
