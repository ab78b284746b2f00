"""The console's mark."""

_SHAPES = (
    '<rect width="32" height="32" rx="8" fill="#7a50c0"/>'
    '<path d="M9.5 7.5h13a3.5 3.5 0 0 1 3.5 3.5v7.5a3.5 3.5 0 0 1-3.5 3.5H15l-4.5 4v-4h-1A3.5 3.5 0 0 1 6 18.5V11'
    'a3.5 3.5 0 0 1 3.5-3.5z" fill="#fff"/>'
    '<path d="m11.8 15 3 2.9 5.6-6" fill="none" stroke="#7a50c0" stroke-width="2.3" stroke-linecap="round" '
    'stroke-linejoin="round"/>'
)
MARK = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32" width="32" height="32">{_SHAPES}</svg>'
# One purple that reads on both themes, because a change of theme does not run the script again.
LOGO = (
    f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 140 32" width="140" height="32">{_SHAPES}'
    '<text x="40" y="22" textLength="94" lengthAdjust="spacingAndGlyphs" font-size="17" font-weight="700" '
    'font-family="system-ui, Helvetica, Arial, sans-serif" fill="#8b63d2">Woo Assist</text></svg>'
)
