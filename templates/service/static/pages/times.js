// Shows times in the reader's zone, and counts down. The server's clock is the one that decides.

const format = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric",
  hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});
export function showTimes(within) {
  for (const time of within.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = format.format(new Date(time.dateTime));
  }
}
showTimes(document);

for (const timer of document.querySelectorAll("[data-seconds]")) {
  // Count from the time that the server says is left, so a wrong local clock does no harm.
  const end = Date.now() - performance.now() + 1000 * timer.dataset.seconds;
  const pad = (number) => String(Math.floor(number)).padStart(2, "0");
  const tick = () => {
    const left = (end - Date.now()) / 1000;
    timer.textContent = left > 0
      ? `${Math.floor(left / 3600)}:${pad((left / 60) % 60)}:${pad(left % 60)} left`
      : "The time is up.";
  };
  tick();
  setInterval(tick, 1000);
}
