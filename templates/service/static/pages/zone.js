// Tells the server the browser's time zone, which a form's times are in until staff choose another.

const isKnown = () => document.cookie.split("; ").some((each) => each.startsWith("zone="));
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const wasKnown = isKnown();
document.cookie = `zone=${encodeURIComponent(zone)}; path=/teaching/; max-age=31536000; samesite=lax`;

// This form was made before the server knew.
const shown = document.querySelector("select[name=zone]")?.value;
if (!wasKnown && isKnown() && shown && shown !== zone) location.reload();
