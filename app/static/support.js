// Says why the page cannot run, if it cannot. The build puts this in index.html, and it must run in any browser.
(function () {
  var finnish = /^fi/.test(navigator.language);
  var app = document.getElementById("app");

  function say(english, inFinnish) {
    if (app.firstChild) return;
    var notice = app.appendChild(document.createElement("p"));
    notice.className = "notice error";
    notice.setAttribute("role", "alert");
    notice.textContent = finnish ? inFinnish : english;
  }

  function lacks(what) {
    say(
      "ChalkLM cannot run in this browser, which lacks " +
        what +
        ". Update it, or use a current Chrome, Edge, " +
        "Firefox or Safari. Lockdown Mode and some school settings also turn such things off.",
      "ChalkLM ei toimi tässä selaimessa, sillä siitä puuttuu " +
        what +
        ". Päivitä selain tai käytä uutta Chromea, " +
        "Edgeä, Firefoxia tai Safaria. Myös sulkutila ja jotkin koulun asetukset estävät näitä ominaisuuksia."
    );
  }

  var needs = ["WebAssembly", "Worker", "BigInt64Array", "FinalizationRegistry", "DecompressionStream"];
  var missing = needs.filter(function (name) {
    return !window[name];
  });
  if (window.WebAssembly && !WebAssembly.Exception) missing.push("WebAssembly.Exception");
  if (missing.length) lacks(missing.join(", "));

  function failed(event) {
    if (event.message) {
      say(
        "ChalkLM could not start (" + event.message + "). Update this browser, or try another.",
        "ChalkLM ei käynnistynyt (" + event.message + "). Päivitä selain tai kokeile toista."
      );
    } else if (event.target.src) {
      say(
        "Part of ChalkLM could not be downloaded. Check the connection and reload the page.",
        "Osaa ChalkLM:stä ei voitu ladata. Tarkista yhteys ja lataa sivu uudelleen."
      );
    }
  }
  addEventListener("error", failed, true);
})();
