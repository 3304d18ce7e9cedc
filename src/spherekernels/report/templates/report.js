// What the page does beside the explorer: taking things away, the theme, the contents and printing.

function download(name, blob) {
  const link = Object.assign(document.createElement("a"), { download: name });
  link.href = URL.createObjectURL(blob);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// An apostrophe keeps a spreadsheet from running a user's text as a formula.
function downloadCsv(name, rows) {
  const cell = (value) => {
    const text = String(value ?? "").replace(/^−(?=[\d.]+$)/, "-");
    const isFormula = /^[-+=@\t\r]/.test(text) && Number.isNaN(Number(text));
    return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
  };
  const lines = rows.map((row) => `${row.map(cell).join(",")}\n`);
  download(`${name}.csv`, new Blob(["\ufeff", ...lines], { type: "text/csv" }));
}

for (const button of document.querySelectorAll("[data-csv]")) {
  const { rows } = button.parentElement.querySelector("table");
  const texts = () => [...rows].map((row) => [...row.cells].map((cell) => cell.textContent));
  button.onclick = () => downloadCsv(button.dataset.csv, texts());
}

for (const button of document.querySelectorAll("[data-copy]")) {
  button.onclick = () => {
    const parts = button.parentElement.nextElementSibling.querySelectorAll("p, li");
    const text = [...parts].map((part) => part.textContent.replace(/\s+/g, " ").trim());
    // Unlike the clipboard's own interface, this needs no permission in a file from a disk.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text.filter(Boolean).join("\n\n"));
      event.preventDefault();
    };
    document.addEventListener("copy", fill, { once: true });
    button.textContent = document.execCommand("copy") ? "Copied" : "Select the text to copy it";
  };
}

document.getElementById("theme").onclick = () => {
  const { style } = document.documentElement, isDark = matchMedia("(prefers-color-scheme: dark)");
  style.colorScheme = (style.colorScheme || (isDark.matches && "dark")) === "dark" ? "light" : "dark";
};

const reading = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      document.querySelector(`nav a[href="#${target.id}"]`).ariaCurrent = isIntersecting || null;
    }
  },
  { rootMargin: "-20% 0px -79%" },
);
for (const section of document.querySelectorAll("main > section")) reading.observe(section);

let closed = [];
addEventListener("beforeprint", () => {
  closed = [...closed, ...document.querySelectorAll("details:not([open], #mistakes)")];
  for (const part of closed) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of closed.splice(0)) part.open = false;
});
