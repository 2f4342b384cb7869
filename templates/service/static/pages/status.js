// Reloads the page when its submission's status changes. It polls less often the longer it waits.

const { url, stage } = document.getElementById("status").dataset;

async function ask(pause) {
  try {
    const answer = await fetch(url, { redirect: "error" });
    if (answer.ok && (await answer.json()).stage !== stage) return location.reload();
  } catch {
    // The server may be restarting. The submission is safe, so ask again.
  }
  setTimeout(ask, pause, Math.min(pause * 1.1, 15000));
}
ask(700);
