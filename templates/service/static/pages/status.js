// Reloads the page when its submission's status changes.

import { untilChanged } from "./polling.js";

await untilChanged(document.getElementById("status").dataset);
location.reload();
