"""The chart in docs/performance.md."""

LEFT, WIDTH, ROW = 230, 420, 28


def draw(microseconds: dict[str, float]) -> str:
    rows = []
    for place, (name, cost) in enumerate(sorted(microseconds.items(), key=lambda bar: bar[1])):
        y, length = 56 + place * ROW, cost / max(microseconds.values()) * WIDTH
        colour = "#3451d1" if name.startswith("arc0") else "#a5acb8"
        rows.append(
            f'<text x="{LEFT - 10}" y="{y + 13}" text-anchor="end">{name}</text>'
            f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="18" rx="2" fill="{colour}"/>'
            f'<text x="{LEFT + length + 8:.1f}" y="{y + 13}">{cost:,.0f}</text>'
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {68 + len(rows) * ROW}" width="720" font-family="sans-serif" font-size="13" fill="#171a21">\n'
        '<rect width="100%" height="100%" rx="8" fill="#fff"/>\n'
        '<text x="20" y="32" font-size="15" font-weight="600">CPU for one call in µs, at 32 connections. Less is better.</text>\n'
        + "\n".join(rows)
        + "\n</svg>\n"
    )
