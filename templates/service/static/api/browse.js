// Starts Swagger UI, in the reader's colour scheme.

const routes = document.getElementById("routes");
const dark = matchMedia("(prefers-color-scheme: dark)");
const follow = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.addEventListener("change", follow);
follow();

// With no validator, the document is never sent to another site.
SwaggerUIBundle({ domNode: routes, url: routes.dataset.url, validatorUrl: null, deepLinking: true });
