// Talking to `feldpost review`.

export const OFFLINE = "feldpost review is not running. Start it again in the project's folder; this page carries on by itself.";

export async function ask(path, body) {
  const posting = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, body ? posting : {}).catch(() => {
    throw new Error(OFFLINE);
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) {
    throw new Error(answer.error ?? `feldpost answered with error ${response.status}. Its terminal says why.`);
  }
  return answer;
}

export const pictureOf = (card, size) => `pictures/${card.id}/${size}?turn=${card.turn}&whole=${card.whole}`;
