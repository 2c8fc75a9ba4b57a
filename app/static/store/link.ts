/** The settings in the page's address, as it was opened. */
export const link = new URLSearchParams(location.search);
