export { default } from "@weir/examples/wait-click-join"
