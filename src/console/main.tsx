import "@mantine/core/styles.css";
import "@mantine/charts/styles.css";
import "./styles.css";
import { MantineProvider } from "@mantine/core";
import { QueryClientProvider, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { useHashLocation } from "wouter/use-hash-location";
import { isLoggedIn, LOGIN_KEY, queries } from "./api.ts";
import { locale } from "./language.ts";
import { Login } from "./pages/login.tsx";
import { Shell } from "./shell.tsx";
import { theme, variables } from "./theme.ts";
import { Notices } from "./ui/notices.tsx";

const nonce = document.querySelector("script")?.nonce ?? "";
// The scroll lock of dialogs looks for the nonce under this name.
Object.assign(globalThis, { __webpack_nonce__: nonce });
document.documentElement.lang = locale;

function Console(): ReactNode {
  const login = useQuery({ queryKey: LOGIN_KEY, queryFn: isLoggedIn, staleTime: Infinity });
  if (login.isPending) return null;
  return login.data ? <Shell /> : <Login trouble={login.error} />;
}

createRoot(document.getElementById("root") ?? document.body).render(
  <MantineProvider
    theme={theme}
    cssVariablesResolver={variables}
    defaultColorScheme="auto"
    getStyleNonce={() => nonce}
  >
    <QueryClientProvider client={queries}>
      <Router hook={useHashLocation}>
        <Console />
      </Router>
      <Notices />
    </QueryClientProvider>
  </MantineProvider>,
);
