import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** A ref for an element, and its size in units of its own font size. */
export function useSize<T extends HTMLElement>() {
  const ref = useRef<T>(null);
  const [size, setSize] = useState({ width: 30, height: 20 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ target, contentRect }]) => {
      const em = parseFloat(getComputedStyle(target).fontSize);
      if (contentRect.width) setSize({ width: contentRect.width / em, height: contentRect.height / em });
    });
    observer.observe(ref.current!);
    return () => observer.disconnect();
  }, []);
  return [ref, size] as const;
}
