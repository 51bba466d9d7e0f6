import Anser from 'anser';

const [CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, MARGIN] = [8.4, 17, 14, 14];
const [BACKGROUND, FOREGROUND] = ['rgb(24,24,27)', 'rgb(228,228,231)'];
const FONTS = "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace";

export interface Frame {
  /** The rows of a terminal, with their escape sequences. */
  screen: string;
  seconds: number;
}

/** An SVG that shows the frames in turn. A viewer that does not animate shows the one at `still`. */
export function drawFrames(frames: Frame[], still: number, columns: number, rows: number): string {
  const [width, height] = [columns * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN];
  const total = frames.reduce((sum, { seconds }) => sum + seconds, 0);
  let elapsed = 0;
  const groups = frames.map(({ screen, seconds }, index) => {
    const times = [0, elapsed, elapsed + seconds].map((time) => round(time / total)).join(';');
    elapsed += seconds;
    return [
      `<g opacity="${Number(index === still)}">`,
      `<animate attributeName="opacity" calcMode="discrete" values="0;1;0" keyTimes="${times}" dur="${total}s" repeatCount="indefinite"/>`,
      ...drawScreen(screen),
      '</g>',
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${round(width)}" height="${height}" viewBox="0 0 ${round(width)} ${height}" font-family="${FONTS}" font-size="${FONT_SIZE}" fill="${FOREGROUND}">`,
    `<rect width="100%" height="100%" rx="8" fill="${BACKGROUND}"/>`,
    ...groups.flat(),
    '</svg>\n',
  ].join('\n');
}

const round = (value: number): number => Number(value.toFixed(3));

/** Many fonts lack these two signs. */
const withCommonSigns = (screen: string): string => screen.replaceAll('⎿', '└').replaceAll('⏵', '▸');

/** Every character must be one cell wide. */
function drawScreen(screen: string): string[] {
  const shapes: string[] = [];
  let [row, column] = [0, 0];
  // A style lasts from one row to the next, so the screen is parsed whole.
  for (const piece of Anser.ansiToJson(withCommonSigns(screen), { remove_empty: true })) {
    for (const [index, text] of piece.content.split('\n').entries()) {
      if (index > 0) [row, column] = [row + 1, 0];
      shapes.push(...drawPiece(text, piece, row, column));
      column += text.length;
    }
  }
  return shapes;
}

function drawPiece(text: string, style: Anser.AnserJsonEntry, row: number, column: number): string[] {
  const left = (offset: number): number => round(MARGIN + (column + offset) * CELL_WIDTH);
  const top = MARGIN + row * CELL_HEIGHT;
  const look = [
    style.fg ? ` fill="rgb(${style.fg})"` : '',
    style.decorations.includes('bold') ? ' font-weight="bold"' : '',
    style.decorations.includes('dim') ? ' opacity=".6"' : '',
  ].join('');
  const box = `<rect x="${left(0)}" y="${top}" width="${round(text.length * CELL_WIDTH)}" height="${CELL_HEIGHT}" fill="rgb(${style.bg})"/>`;
  // Each phrase is placed and stretched by itself, so that the columns hold in any font.
  const phrases = [...text.matchAll(/\S+( \S+)*/g)].map(
    ({ 0: phrase, index }) =>
      `<text x="${left(index)}" y="${top + FONT_SIZE - 1}" textLength="${round(phrase.length * CELL_WIDTH)}"${look}>${Anser.escapeForHtml(phrase)}</text>`,
  );
  return style.bg && text ? [box, ...phrases] : phrases;
}
