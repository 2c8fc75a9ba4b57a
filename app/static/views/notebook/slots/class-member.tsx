export { default } from "../classwork/Lessons.tsx";
