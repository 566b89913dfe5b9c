const FIRST_ROWS = 15;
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

function setUp(table) {
  const rows = [...table.querySelectorAll("tbody tr")], form = table.querySelector("form");
  const box = table.querySelector("input"), filters = [...table.querySelectorAll("select")];
  const button = table.appendChild(document.createElement("button"));
  const count = number => number.toLocaleString("en");
  let showsAll = false;

  function update() {
    for (const mark of table.querySelectorAll(".found")) mark.replaceWith(...mark.childNodes);
    const patterns = (box?.value.match(/\S+/g) ?? []).map(wholeWord);
    const chosen = filters.filter(filter => filter.selectedIndex > 0);
    const sentences = row => [...row.querySelectorAll(".sentence")];
    const has = (row, filter) => [...row.cells[filter.dataset.column].querySelectorAll("data")]
      .some(item => item.textContent === filter.value);
    for (const row of rows) {
      row.hidden = !chosen.every(filter => has(row, filter)) || !patterns.every(
        pattern => sentences(row).some(cell => cell.textContent.search(pattern) >= 0));
    }
    const kept = rows.filter(row => !row.hidden), isLong = kept.length > 2 * FIRST_ROWS;
    kept.forEach((row, place) => {
      row.classList.toggle("later", isLong && !showsAll && place >= FIRST_ROWS);
      if (patterns.length) sentences(row).forEach(cell => highlight(cell, patterns));
    });
    button.hidden = !isLong;
    button.textContent = showsAll ? `Show only the first ${FIRST_ROWS} rows`
      : `Show all ${count(kept.length)} rows (${count(kept.length - FIRST_ROWS)} more)`;
    if (form) {
      const isInUse = form.classList.toggle("in-use", patterns.length + chosen.length > 0);
      form.querySelector("output").value =
        `${isInUse ? `${count(kept.length)} of ` : ""}${count(rows.length)} rows`;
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

document.querySelectorAll(".table").forEach(setUp);

let folded = [];
addEventListener("beforeprint", () => {
  folded.push(...document.querySelectorAll("details:not([open], .record)"));
  for (const part of folded) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of folded) part.open = false;
  folded = [];
});
