// A message that links to a control marks it. At phone width, an error is repeated beside the control.
function markControls() {
  $("[data-mark]").removeAttr("data-mark aria-invalid aria-describedby");
  $("[data-error]").removeAttr("data-error");
  $(".finding.warning a, .finding.error a").each((index, link) => {
    const message = $(link.parentNode).attr("id", `message-${index}`);
    const control = $(link.hash).attr({ "data-mark": "", "aria-describedby": `message-${index}` });
    if (message.hasClass("error")) {
      control.attr("aria-invalid", "true");
      control.closest("#form .pair, #form .card").attr("data-error", link.parentNode.innerText.replace(/^Error /, ""));
    }
  });
}

$(() => {
  new MutationObserver(markControls).observe($("main")[0], { childList: true, subtree: true });

  // Shiny sends typing after a pause. A button acts on what the form holds now.
  const sendTyping = (event) => event.target.closest("button") && $("input[type=text], textarea").trigger("change");
  document.addEventListener("click", sendTyping, true);

  // The notice's buttons are replaced once one is pressed, and the keyboard would lose its place.
  $("#notice").on("click", "button", () => $("#notice")[0].focus());

  Shiny.addCustomMessageHandler("save", ({ name, base64 }) => {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
});
