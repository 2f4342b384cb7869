// Tells the server the browser's time zone, which a form's times are in until staff choose another.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
document.cookie = `zone=${encodeURIComponent(zone)}; path=/teaching/; max-age=31536000; samesite=lax`;
