export function govern() {}
