/** A logger that prints nothing. `entries` holds `{ level, message, fields }`. */
export function recordingLogger() {
  const entries = [];
  const at = (level) => (message, fields) => void entries.push({ level, message, fields });
  return {
    entries,
    error: at('error'),
    warn: at('warn'),
    info: at('info'),
    debug: at('debug'),
    /** The messages of one level, or of all. */
    messages: (level) =>
      entries.filter((entry) => !level || entry.level === level).map((entry) => entry.message),
    /** The first entry whose message matches. */
    find: (pattern) => entries.find((entry) => pattern.test(entry.message)),
  };
}
