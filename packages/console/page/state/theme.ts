const KEY = 'thriftkeeper-theme';

/** Until someone chooses, the page follows the system. */
export function applyStoredTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(KEY) ?? '';
}

export function switchTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  if (localStorage.getItem(KEY) === null || localStorage.getItem(KEY) === system) {
    localStorage.setItem(KEY, system === 'dark' ? 'light' : 'dark');
  } else {
    localStorage.removeItem(KEY);
  }
  applyStoredTheme();
}
