// Waits for a submission or a Run to move on. It polls less often the longer it waits.

export async function untilChanged({ url, stage }, isWanted = () => true) {
  for (let pause = 300; isWanted(); pause = Math.min(pause * 1.1, 15000)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    try {
      const answer = await fetch(url, { redirect: "error" });
      if (answer.ok && (await answer.json()).stage !== stage) return;
    } catch {
      // The server may be restarting. The work is safe, so ask again.
    }
  }
}
