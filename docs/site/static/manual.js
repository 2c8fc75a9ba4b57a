// The manual takes the colours that were chosen in the page.
try {
  document.body.dataset.theme = JSON.parse(localStorage.getItem("chalklm.theme.1")) ?? "auto";
} catch {
  document.body.dataset.theme = "auto"; // the browser refuses storage
}

// The server's policy lets no form be sent, so the search box goes to its address as a link would.
addEventListener("submit", (event) => {
  event.preventDefault();
  location.assign(`${event.target.action}?${new URLSearchParams(new FormData(event.target))}`);
});
