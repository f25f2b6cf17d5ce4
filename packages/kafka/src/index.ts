export * as Kafka from "./Kafka.ts"
export * as KafkaSink from "./KafkaSink.ts"
export * as KafkaSource from "./KafkaSource.ts"
