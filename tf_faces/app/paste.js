// A picture that is pasted anywhere goes to the open tab, as if it had been picked there.
document.addEventListener("paste", (event) => {
  const upload = [...document.querySelectorAll(".upload")].find((each) => each.offsetParent);
  const input = upload?.querySelector("input[type=file]");
  if (input && event.clipboardData.files.length) {
    event.preventDefault();
    input.files = event.clipboardData.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }
});
